"""The tables that `publish` publishes by default.

Wikimedia dumps each of them publicly, or once did. A definition in files/ does not make a table
public: add a name here only when dumps.wikimedia.org serves that table.
"""

PUBLIC_TABLES = frozenset(
    {
        "babel",
        "category",
        "categorylinks",
        "change_tag",
        "change_tag_def",
        "externallinks",
        "flaggedpage_config",
        "flaggedpages",
        "flaggedrevs",
        "flaggedrevs_promote",
        "flaggedrevs_statistics",
        "geo_tags",
        "globalimagelinks",
        "image",
        "imagelinks",
        "interwiki",
        "iwlinks",
        "langlinks",
        "linktarget",
        "page",
        "page_props",
        "page_restrictions",
        "pagelinks",
        "protected_titles",
        "redirect",
        "site_stats",
        "sites",
        "templatelinks",
        "user_former_groups",
        "user_groups",
        "wb_changes_subscription",
        "wb_entity_per_page",
        "wb_items_per_site",
        "wb_property_info",
        "wb_terms",
        "wbc_entity_usage",
        "wbs_propertypairs",
        "wbt_item_terms",
        "wbt_property_terms",
        "wbt_term_in_lang",
        "wbt_text",
        "wbt_text_in_lang",
        "wbt_type",
    }
)
