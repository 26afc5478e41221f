"""Regional citrate anticoagulation."""
