"""An optional LLM judge: a second opinion on each session, independent of the grade ladder."""
