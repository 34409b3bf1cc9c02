"""The blocking checks, and what is published or held because of them."""
