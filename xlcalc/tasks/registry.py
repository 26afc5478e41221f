"""Every task, by name, with its package. `core.catalogue` looks up their parts."""

TASKS = {
    "hb-loss": "xlcalc.tasks.hb_loss",
    "transfusion": "xlcalc.tasks.transfusion",
    "bypass": "xlcalc.tasks.bypass",
    "citrate": "xlcalc.tasks.citrate",
    "platelets": "xlcalc.tasks.platelets",
    "stock": "xlcalc.tasks.stock",
}
DEFAULT = "hb-loss"
