"""Lightning modules, their shared layers and the one Trainer call."""
