"""What each Excel function takes and gives. NumPy alone, so that it also runs in xlwings Lite."""
