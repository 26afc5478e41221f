from pathlib import Path

import xlcalc

ALTERED = 1
_LISTED = 200


def verify(book: Path, /) -> int:
    """Tell which workbook a copy is, and which cells were altered. The exit status is 1 if any was.

    Parameters
    ----------
    book
        A workbook that xlcalc wrote, perhaps saved since by another program.
    """
    result = xlcalc.verify(book)
    for name, value in {**result.identity, "fingerprint": result.fingerprint}.items():
        print(f"{name}: {value}")
    if result.intact:
        print("Intact: every formula and coefficient is as issued.")
        return 0
    print(f"Altered, in {len(result.alterations):,} place(s):", *result.alterations[:_LISTED], sep="\n  ")
    if len(result.alterations) > _LISTED:
        print(f"  and {len(result.alterations) - _LISTED:,} more.")
    return ALTERED
