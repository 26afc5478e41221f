"""What an analyst would do with openpyxl: fill down 13 unchecked formulas, or compare two copies."""

import csv
import sys

import openpyxl

INPUTS = ("sex", "height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l")
FORMULAS = (
    '1000*IF(A#="M",0.3669*(B#/100)^3+0.03219*C#+0.6041,0.3561*(B#/100)^3+0.03308*C#+0.1833)',
    'MAX(0,IF(A#="M",61.767+(0.165*(B#/100)^3+0.015*C#+0.272)*(D#-E#),'
    "42.212+(0.16*(B#/100)^3+0.015*C#+0.083)*(D#-E#)))",
    "IF(D#-E#<5,0,MAX(0,G#-1.6449*26.9))",
    "G#+1.6449*26.9",
    "1000*G#/D#",
    "2.87*G#",
    "G#/50",
    "F#*(D#-E#)/1000",
    "F#*(D#-E#)/E#",
    "F#*(D#-E#)*0.00287",
    "F#*(D#-E#)/((D#+E#)/2)",
    "O#*(3-0.00287*(D#+E#)/2)",
    "F#*LN(D#/E#)",
)


def write(source, target):
    book = openpyxl.Workbook()
    with open(source, encoding="utf-8-sig", newline="") as file:
        for row, case in enumerate(csv.DictReader(file), start=1):
            formulas = (f"={formula.replace('#', str(row))}" for formula in FORMULAS)
            book.active.append([case["sex"], *(float(case[name]) for name in INPUTS[1:]), *formulas])
    book.save(target)


def compare(original, copy):
    first, second = (openpyxl.load_workbook(path, read_only=True) for path in (original, copy))
    for sheet in first:
        pairs = zip(sheet.values, second[sheet.title].values, strict=True)
        print(sheet.title, sum(ours != theirs for ours, theirs in pairs))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
