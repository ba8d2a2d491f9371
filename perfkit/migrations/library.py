"""The tables of a store's database, as the steps that build them."""

# Entry n takes a store from version n to version n + 1. Append to the list; never edit a released entry.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE datasets (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            owner TEXT NOT NULL,
            sha256 TEXT NOT NULL,  -- names the content file
            size INTEGER NOT NULL,
            used REAL NOT NULL,
            saved REAL,            -- NULL for a private upload
            settings TEXT,
            shape TEXT,            -- JSON: what it held when it was saved
            parts TEXT NOT NULL    -- JSON: [[file name, size], ...], in their order in the content file
        )""",
        """CREATE TABLE analyses (
            id TEXT PRIMARY KEY,
            name TEXT NOT NULL,
            owner TEXT NOT NULL,
            saved REAL NOT NULL,
            dataset_id TEXT REFERENCES datasets (id) ON DELETE SET NULL,
            sha256 TEXT NOT NULL,
            settings TEXT NOT NULL,
            notes TEXT NOT NULL,
            scores TEXT NOT NULL,
            version TEXT NOT NULL
        )""",
    ),
    # JSON: the roles, features and runs behind the scores. NULL for an analysis that was saved before.
    ("ALTER TABLE analyses ADD COLUMN resolved TEXT",),
    # The uploads that are here already keep the text that release 1 read in them.
    (
        "ALTER TABLE datasets ADD COLUMN from_release_1 INTEGER NOT NULL DEFAULT 0",
        "UPDATE datasets SET from_release_1 = 1",
    ),
    # Sweeps, model files and forecasters, the bin, versions of a data set, and quotas.
    (
        "ALTER TABLE datasets ADD COLUMN kind TEXT NOT NULL DEFAULT 'runs'",
        "ALTER TABLE datasets ADD COLUMN deleted REAL",  # when it went into the bin
        "ALTER TABLE analyses ADD COLUMN deleted REAL",
        "ALTER TABLE datasets ADD COLUMN previous TEXT",  # the id of the version that it was made from
        """CREATE TRIGGER keep_versions_linked AFTER DELETE ON datasets BEGIN
            UPDATE datasets SET previous = OLD.previous WHERE previous = OLD.id;
        END""",
        "CREATE TABLE quotas (owner TEXT PRIMARY KEY, size INTEGER NOT NULL)",  # the owner * sets the default
    ),
    # Each upload's parsed tables. Those of the uploads that are here already are made by migrations/uploads.py.
    (
        "ALTER TABLE datasets RENAME COLUMN from_release_1 TO old_release",  # 0 for an upload made since
        "UPDATE datasets SET old_release = 2 WHERE old_release = 0",
        """CREATE TABLE tables (
            dataset_id TEXT NOT NULL REFERENCES datasets (id) ON DELETE CASCADE,
            options TEXT NOT NULL,  -- JSON: the reading options that are not left to a guess
            sha256 TEXT NOT NULL,   -- names the Parquet file
            size INTEGER NOT NULL,
            version TEXT NOT NULL,  -- of the perfkit that read it
            used REAL,              -- NULL once stored work may rest on it, and then it never expires
            confirmed TEXT,         -- JSON: the only rows that may be excluded unasked. NULL if all may
            PRIMARY KEY (dataset_id, options)
        )""",
    ),
    # Whom each owner's name stands for. An owner that is here already is whoever next signs in with that address.
    (
        """CREATE TABLE people (
            owner TEXT PRIMARY KEY,  -- an address, numbered if somebody else had it first
            issuer TEXT NOT NULL,
            subject TEXT NOT NULL,
            is_current INTEGER NOT NULL  -- 0 for a name that this person had before
        )""",
        "ALTER TABLE datasets ADD COLUMN transferred_from TEXT",  # its first owner; NULL if it has had no other
        "ALTER TABLE analyses ADD COLUMN transferred_from TEXT",
    ),
]
