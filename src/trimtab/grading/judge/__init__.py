"""An optional LLM judge: its verdict on a session outranks the grade ladder."""
