"""What an analyst decides with: applications, predictions, forecasts, plans and tuning."""
