<?xml version="1.0" encoding="UTF-8"?>
<job_chain title="One step; add more nodes for more">
  <job_chain_node state="greet" job="hello" next_state="success" error_state="error"/>
  <job_chain_node.end state="success"/>
  <job_chain_node.end state="error"/>
</job_chain>
