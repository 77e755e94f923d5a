<workflow name="Monthly reports">
  <retrieve>
    <request tag="list" name="retrieve-documents">
      <folder-URL type="string">library://reports</folder-URL>
      <documents type="xml"/>
    </request>
  </retrieve>
  <workflow for-each-item="retrieve/request[@tag='list']/documents/files" for-each="do-sequential">
    <render>
      <request tag="pdf" name="render-pdf">
        <local-path type="string" from-item="local-path"/>
      </request>
    </render>
    <distribute>
      <request tag="copy" name="distribute-rendition">
        <URL type="string" from-item="URL"/>
        <local-path type="string" from="render/request[@tag='pdf']/local-rendition-path"/>
      </request>
    </distribute>
  </workflow>
</workflow>
