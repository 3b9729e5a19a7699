"""The review page of `listen --web`: its server. Its scripts are in pages/review/."""
