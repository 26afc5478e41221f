"""An audit that can leave the hospital: no name, no single case, no small count, even by subtraction."""
