"""Fetching MNIST and CIFAR-10 from their publishers when the data folder lacks them."""

import shutil
import tarfile
from pathlib import Path

from sdk.errors import DataError, one_line
from trainers.datasets import cifar, mnist
from trainers.datasets.pictures import LabelledPictures

MNIST_ADDRESS = "https://storage.googleapis.com/cvdf-datasets/mnist/"
MNIST_MD5 = {
    "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
}
CIFAR_ADDRESS = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
CIFAR_MD5 = "c58f30108f718f92721af3b95e74349a"


def mnist_training_set(folder: Path) -> LabelledPictures:
    """MNIST's 60,000 training digits, downloaded first if the folder lacks them."""
    if not mnist.find(folder, "train") or not mnist.find(folder, "train", "labels"):
        for name, md5 in MNIST_MD5.items():
            download(MNIST_ADDRESS + name, folder / name, md5)
    return mnist.read(folder, "train")


def cifar_training_set(folder: Path) -> LabelledPictures:
    """CIFAR-10's 50,000 training pictures, downloaded first if the folder lacks them."""
    if not cifar.find(folder):
        archive = folder / "cifar-10-python.tar.gz"
        download(CIFAR_ADDRESS, archive, CIFAR_MD5)
        unpacked = folder / ".unpacking"
        with tarfile.open(archive) as contents:
            contents.extractall(unpacked)  # its checksum is known
        (unpacked / "cifar-10-batches-py").rename(folder / "cifar-10-batches-py")
        shutil.rmtree(unpacked)
    return cifar.read(folder, "train")


def download(address: str, path: Path, md5: str) -> None:
    """Fetch a file unless it is there, and check it. A file that is there is never replaced."""
    import pooch

    if path.exists():
        if (found := pooch.file_hash(str(path), "md5")) != md5:
            raise DataError(f"the file has MD5 {found}, not {md5}; delete {path}, and try again")
        return
    try:
        pooch.retrieve(address, f"md5:{md5}", path.name, path.parent, progressbar=True)
    except (OSError, ValueError) as error:  # the second is for a wrong checksum
        raise DataError(
            f"cannot download {address} ({one_line(error)}); put the file in {path.parent} yourself"
        ) from error
