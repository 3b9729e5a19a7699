"""What the HTML report and the review page share: their scripts and styles, and the form of their data."""
