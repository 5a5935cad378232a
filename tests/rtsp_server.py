"""Stream one JPEG as a camera would, under the system's Python: rtsp_server.py PORT PICTURE PASSWORD"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

port, picture, password = sys.argv[1:]
Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    f"( filesrc location={picture} ! jpegdec ! videoconvert ! imagefreeze is-live=true "
    "! video/x-raw,format=I420,framerate=10/1 ! jpegenc ! rtpjpegpay name=pay0 )"
)
permissions = GstRtspServer.RTSPPermissions()
for permission in "media.factory.access", "media.factory.construct":
    permissions.add_permission_for_role("user", permission, True)
factory.set_permissions(permissions)
token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "user")
auth = GstRtspServer.RTSPAuth()
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.set_auth(auth)
server.get_mount_points().add_factory("/gate", factory)
server.attach(None)
GLib.MainLoop().run()
