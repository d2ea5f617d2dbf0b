<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
<channel>
  <title>{{ wiki }}: {{ name }}</title>
  <link>{{ base or top }}/{{ wiki }}/{{ layout.WikiLayout(wiki).table_page(name) }}</link>
  <description>New runs of the {{ name }} table of {{ wiki }}</description>
  {% for run in runs %}
  <item>
    <title>{{ run.layout.stem(name) }}</title>
    <link>{{ base or top }}/{{ run.folder }}/</link>
    <guid isPermaLink="false">{{ run.layout.stem(name) }}</guid>
    <description>{{ run.tables[name].rows | counted("row") }}, as of {{ run.date | day }}</description>
    <pubDate>{{ run.tables[name].updated | rss_time }}</pubDate>
  </item>
  {% endfor %}
</channel>
</rss>
