"""What an analyst would do with openpyxl: fill down unchecked formulas, or compare two copies.

Usage: write CALCULATOR CASES.csv BOOK.xlsx, or compare ORIGINAL COPY
"""

import csv
import sys

import openpyxl

# By calculator: the input columns, then the formulas beside them, with # for the row.
SHEETS = {
    "hb-loss": (
        ("sex", "height_cm", "weight_kg", "hb_pre_g_l", "hb_post_g_l"),
        (
            '1000*IF(A#="M",0.3669*(B#/100)^3+0.03219*C#+0.6041,0.3561*(B#/100)^3+0.03308*C#+0.1833)',
            'MAX(0,IF(A#="M",61.767+(0.165*(B#/100)^3+0.015*C#+0.272)*(D#-E#),'
            "42.212+(0.16*(B#/100)^3+0.015*C#+0.083)*(D#-E#)))",
            "IF(D#-E#<5,0,MAX(0,G#-1.6449*26.9))", "G#+1.6449*26.9", "1000*G#/D#", "2.87*G#", "G#/50",
            "F#*(D#-E#)/1000", "F#*(D#-E#)/E#", "F#*(D#-E#)*0.00287", "F#*(D#-E#)/((D#+E#)/2)",
            "O#*(3-0.00287*(D#+E#)/2)", "F#*LN(D#/E#)",
        ),
    ),
    "bypass": (
        ("weight_kg", "hb_pre_g_l", "prime_ml", "age", "height_cm", "rbc_units", "withdrawn_ml"),
        (
            "C#-G#+280*F#", "IF(D#<65,70,60)*A#", "B#*I#+50000*F#", "(B#*80*A#+50000*F#)/(80*A#+H#)",
            "J#/(I#+H#)", "L#-6.4", "MIN(K#-34.9,L#-26.7)", "L#+13.9", "MAX(0,J#/76.4-I#-H#+C#)",
            "MAX(0,-INT((J#-76.4*(I#+H#))/(50000-76.4*280)))", "0.007184*E#^0.725*A#^0.425",
        ),
    ),
    "citrate": (
        ("total_ca_mmol_l", "systemic_ica_mmol_l", "post_filter_ica_mmol_l"),
        (
            "A#/B#", "D#>2.5", "1+(C#>=0.25)+(C#>0.35)+(C#>0.5)",
            'IF(E#,"review",IF(C#<0.25,"reduce",IF(C#>0.35,"increase","keep")))',
            "IF(B#<0.9,1.5,IF(B#<1,0.8,IF(B#<1.21,0,IF(B#<1.46,-0.8,-1.5))))", "IF(B#<0.9,10,0)",
        ),
    ),
}  # fmt: skip


def fill_down(book, rows, formulas):
    for number, cells in enumerate(rows, start=1):
        book.active.append([*cells, *(f"={formula.replace('#', str(number))}" for formula in formulas)])


def read(source, inputs):
    with open(source, encoding="utf-8-sig", newline="") as file:
        for case in csv.DictReader(file):
            yield [float(case[name]) if case[name][:1].isdigit() else case[name] or None for name in inputs]


def write(calculator, source, target):
    book, (inputs, formulas) = openpyxl.Workbook(), SHEETS[calculator]
    fill_down(book, read(source, inputs), formulas)
    book.save(target)


def compare(original, copy):
    first, second = (openpyxl.load_workbook(path, read_only=True) for path in (original, copy))
    for sheet in first:
        pairs = zip(sheet.values, second[sheet.title].values, strict=True)
        print(sheet.title, sum(ours != theirs for ours, theirs in pairs))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
