"""What a Chinese plate can say (GA 36-2018), and which kind of plate says it."""

from sdk.text.format import Pattern, Row, TextFormat

PROVINCES = "京津冀晋蒙辽吉黑沪苏浙皖闽赣鲁豫鄂湘粤桂琼渝川贵云藏陕甘青宁新"
DIGITS = "0123456789"
LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"
ENERGY_LETTERS = "DABCEFGHJK"
TWO_ROWS = "two-rows"
SMALL_TWO_ROWS = "small-two-rows"  # motorcycles and low-speed vehicles

_OFFICE = f"[{PROVINCES}][{LETTERS}O]"
_SERIAL = f"[{DIGITS}{LETTERS}]"
_ORDINARY = f"{_OFFICE}{_SERIAL}{{5}}"
_NO_CAR = f"(?!.O){_ORDINARY}"  # the office O marks police cars; on a lorry it is far more often a misread Q
_GREENS = "green", "yellow-green"

CHINESE = TextFormat(
    alphabet=PROVINCES + DIGITS + LETTERS + "学挂警港澳使领",
    patterns=(
        Pattern("motorcycle", _NO_CAR, colours=("yellow", "blue", "unknown"), layouts=(SMALL_TWO_ROWS,)),
        Pattern("large-vehicle", _NO_CAR, colours=("yellow", "blue", "white", "unknown"), layouts=(TWO_ROWS,)),
        Pattern("large-vehicle", _NO_CAR, colours=("yellow",)),
        Pattern("small-car", _ORDINARY, colours=("blue", "black")),
        Pattern("ordinary", _ORDINARY, colours=("white",)),
        # Cities that have run out of energy letters issue the others, as Guangzhou does with 粤AP.
        Pattern("small-new-energy", f"{_OFFICE}[{LETTERS}]{_SERIAL}[0-9]{{4}}", colours=_GREENS),
        Pattern("large-new-energy", f"{_OFFICE}[0-9]{{5}}[{ENERGY_LETTERS}]", colours=(*_GREENS, "yellow")),
        Pattern("learner", f"{_OFFICE}{_SERIAL}{{4}}学", colours=("yellow",)),
        Pattern("trailer", f"{_OFFICE}{_SERIAL}{{4}}挂", colours=("yellow",)),
        Pattern("police", f"{_OFFICE}{_SERIAL}{{4}}警", colours=("white",)),
        Pattern("hong-kong", f"粤Z{_SERIAL}{{4}}港", colours=("black",)),
        Pattern("macau", f"粤Z{_SERIAL}{{4}}澳", colours=("black",)),
        Pattern("embassy", "[0-9]{6}使|使[0-9]{6}", colours=("black",)),
        Pattern("consulate", f"[{PROVINCES}]{_SERIAL}{{5}}领", colours=("black",)),
        Pattern("military", f"(?!WJ)[{LETTERS}]{{2}}[0-9]{{5}}", colours=("white",)),  # WJ plates are longer
    ),
    layouts={
        TWO_ROWS: (Row((0.18, 0.0, 0.82, 0.42), 5 / 16), Row((0.01, 0.33, 0.99, 1.0), 11 / 16)),
        SMALL_TWO_ROWS: (Row((0.13, 0.0, 0.87, 0.5), 5 / 16), Row((0.01, 0.4, 0.99, 1.0), 11 / 16)),
    },
    twins={"O": "0"},
    spellings=((f"(?<=^[{PROVINCES}])0(?!.*领)", "O"),),
    regions=PROVINCES,
)
