//! XML and JSON: reading, writing, converting, querying and transforming.
