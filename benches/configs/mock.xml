<spooler>
  <config>
    <http_server>
      <http_directory url_path="/site/" path="site"/>
    </http_server>
  </config>
</spooler>
