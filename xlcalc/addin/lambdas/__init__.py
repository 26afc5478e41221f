"""The calculators as named LAMBDAs, which need nothing installed."""
