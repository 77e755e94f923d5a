<?xml version="1.0" encoding="UTF-8"?>
<!-- Jobs and job chains are the files in live/. A saved change, there or here, is in force within a second.
     `jobgate check` lists mistakes. With no <security> and no users, only this machine can call. -->
<spooler>
  <config port="4444">
    <http_server>
      <!-- Synchronous: the caller waits, and gets the order with its results. -->
      <web_service name="greet" url_path="/greet" job_chain="hello"/>

      <!-- Asynchronous: the caller gets the order's id as soon as the order is on disk. -->
      <web_service name="hello" url_path="/hello">
        <params>
          <param name="jobchain" value="hello"/>
        </params>
      </web_service>
    </http_server>
  </config>
</spooler>
