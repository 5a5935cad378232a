"""Whose data the recipes use, and on which terms. These lines go into the model files."""

MNIST = "MNIST (LeCun, Cortes and Burges; terms not confirmed)"
CIFAR = "CIFAR-10 (Krizhevsky, Nair and Hinton; citation asked)"
BELGIUMTS = "BelgiumTS (Timofte, Zimmermann and Van Gool; citation asked); sign names are model-written"
CAT_EXERCISE = "deeplearning.ai's cat exercise (terms not confirmed)"
CATS = "Dogs vs. Cats, Animals-10, Caltech-101 and Intel scenes (terms not confirmed)"
CHARACTERS = "EasyPR's characters (Liu Ruoze and contributors; Apache-2.0)"
PLATES = (
    "CCPD (Xu et al.; MIT), EasyPR and HyperLPR (Apache-2.0), crops and photos from public plate projects "
    "(terms mostly unstated; partly model-labelled), MSRA-TD500 and BSDS500 (research sets; terms not confirmed), "
    "glyphs of Pengfei8324/chinese_license_plate_generator (MIT)"
)
OWN = "the user's own"
DIGIT_ROWS = (
    "ORAND-CAR-A (ICFHR 2014; terms not confirmed), with boxes by Fzkuji (MIT); "
    f"{MNIST}; EMNIST's letters (Cohen et al.; terms not confirmed); digits drawn in open fonts; photos of {CATS}"
)
