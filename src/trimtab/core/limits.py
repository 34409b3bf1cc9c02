"""Limits on a single input, set well above real use. A refused input is reported by name."""

MIB = 1024 * 1024

MAX_TEXT_FILE_BYTES = 16 * MIB  # Journals, tasks, settings, label lists.
MAX_RECORDS_FILE_BYTES = 1024 * MIB
MAX_RECORDS_ARRAY_BYTES = 128 * MIB  # One JSON array cannot be streamed.
MAX_RECORD_LINE_BYTES = 4 * MIB
MAX_TRANSCRIPT_BYTES = 8192 * MIB
MAX_TRANSCRIPT_LINE_BYTES = 64 * MIB  # A screenshot is one line of base64.
MAX_TRANSCRIPT_DOCUMENT_BYTES = 128 * MIB  # Formats that are one JSON object cannot be streamed.
MAX_HOOK_INPUT_BYTES = 1 * MIB
MAX_GIT_SECONDS = 600  # For one command, which reads a few thousand commits.
MAX_COMPARED_FILE_BYTES = 1 * MIB  # Past this limit or the next, git's line counts are used.
MAX_COMPARED_SESSION_BYTES = 32 * MIB
MAX_INSTRUCTION_BYTES = MIB // 4  # A larger edit is listed without its text.
MAX_FRONT_MATTER_CHARS = 256 * 1024
MAX_LIST_BYTES = 2 * MIB  # For a checklist or queue that was found automatically.
MAX_GITHUB_ISSUES = 1000  # For each repository. The newest are kept.
MAX_SEARCHED_ENTRY_CHARS = 100_000  # The rest of a journal entry cannot be found by a search.
MAX_QUERY_CHARS = 1000
MAX_YAML_NESTING = 32
MAX_YAML_ALIASES = 64

# Limits on the automatic search for journals and tasks. The user must name anything beyond them.
MAX_FOLDERS_SEARCHED = 5000
MAX_SEARCH_DEPTH = 6
MAX_LOGS_SEARCHED = 300
MAX_LISTS_SEARCHED = 200
