"""How often the encoding of a file with just two class names is guessed rightly."""

import tempfile
from contextlib import suppress
from itertools import combinations
from pathlib import Path

from cifar_report.errors import InputError
from cifar_report.tables.decoding import read_text

NAMES = {
    "cp1252": [
        "café Vögel Katze Hund Frösche weiß grün",
        "défaut bon cassé bénin œuf château rayé",
        "pájaro avión camión niño sí no gato",
        "cão avião pássaro maçã não sim",
        "fågel häst rød blå æble ja",
        "città perché sì no cane",
        "<5µm >5µm 10°C £5 €5 men’s a–b",
    ],
    "cp1250": ["żółw łoś koń jeleń pies kot ciężarówka", "kočka pes pták kůň žába loď", "macska kutya madár repülő ló"],
    "cp1251": ["кошка собака птица лошадь самолёт норма дефект", "да нет"],
    "cp1253": ["γάτα σκύλος πουλί άλογο"],
    "cp1254": ["kedi köpek kuş uçak kurbağa"],
    "cp1255": ["חתול כלב ציפור"],
    "cp1256": ["قطة كلب طائر"],
    "gbk": ["飞机 汽车 鸟 猫 狗 正常 缺陷"],
    "big5": ["飛機 汽車 貓 狗 正常"],
    "shift_jis": ["猫 犬 飛行機 トラック 正常 異常 ねこ"],
    "euc_kr": ["고양이 개 비행기 정상 불량"],
}

with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "table.csv")
    for encoding, languages in NAMES.items():
        pairs = [pair for names in languages for pair in combinations(names.split(), 2) if not "".join(pair).isascii()]
        right = 0
        for first, second in pairs:
            text = "actual,predicted\n" + f"{first},{first}\n{second},{second}\n{first},{second}\n" * 10
            file.write_bytes(text.encode(encoding))
            with suppress(InputError):
                right += read_text(file).text == text
        print(f"{encoding}: {right} of {len(pairs)}")
