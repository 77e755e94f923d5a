<?xml version="1.0" encoding="UTF-8"?>
<!-- A Python program that stays running. Start it with: jobgate serve, in this folder.
     curl -d 'text=one two three' http://localhost:4444/count -->
<spooler>
  <config port="4444">
    <http_server>
      <web_service name="count" url_path="/count" job_chain="count"/>
    </http_server>

    <jobs>
      <job name="count" order="yes" title="Counts words" tasks="4" timeout="10">
        <worker command="python3 count.py"/>
      </job>
    </jobs>

    <job_chains>
      <job_chain name="count">
        <job_chain_node state="count" job="count" next_state="success" error_state="error"/>
        <job_chain_node.end state="success"/>
        <job_chain_node.end state="error"/>
      </job_chain>
    </job_chains>
  </config>
</spooler>
