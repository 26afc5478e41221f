"""The one document model, its layout and shared sections."""
