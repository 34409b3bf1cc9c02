"""How the assets are run: definitions, automation, and the Dagster instance."""
