"""The methods of the hb-loss calculator, one per file."""

# The comparison formulas in the order shown. Each is a module here that holds a FORMULA.
FORMULAS = ("hb_balance", "meunier", "mercuriali", "gross", "bourke", "ward")
