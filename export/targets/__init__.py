"""What an export writes: the SDK's model file, or a port to another runtime."""
