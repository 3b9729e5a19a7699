"""Where live events go. No sink that talks to a server or a disk can hold up the analysis."""
