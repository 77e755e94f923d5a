<?xml version="1.0" encoding="UTF-8"?>
<job order="yes" title="Greets the caller" tasks="8" stop_on_error="no">
  <script language="shell"><![CDATA[
    # Parameters come as variables. Results are lines, so a caller's text must not break one.
    name=$(printf %s "${SCHEDULER_PARAM_NAME:-stranger}" | tr '\r\n' '  ')
    printf 'greeting=Hello, %s!\n' "$name" >> "$SCHEDULER_RETURN_VALUES"

    # Output goes to the order's log, and an exit code other than 0 fails the step.
    printf 'Greeted %s\n' "$name"
  ]]></script>
</job>
