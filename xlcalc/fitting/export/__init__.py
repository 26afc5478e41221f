"""From fitted scikit-learn and XGBoost objects to a model's parts."""
