"""The tables of format 5 that connect classes to an LMS. `serving/lti/` reads and writes them."""

LTI_TABLES = """
CREATE TABLE lti_invitations (digest TEXT PRIMARY KEY, expires REAL NOT NULL);
CREATE TABLE lti_platforms (
    id TEXT PRIMARY KEY,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (issuer, client_id)
);
CREATE TABLE lti_used_nonces (nonce TEXT PRIMARY KEY, expires REAL NOT NULL);
CREATE TABLE lti_courses (
    class TEXT PRIMARY KEY REFERENCES classes ON DELETE CASCADE,
    platform TEXT NOT NULL REFERENCES lti_platforms ON DELETE CASCADE,
    deployment_id TEXT NOT NULL,
    context_id TEXT NOT NULL,
    UNIQUE (platform, deployment_id, context_id)
);
CREATE TABLE lti_links (
    assignment TEXT PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    class TEXT NOT NULL REFERENCES lti_courses ON DELETE CASCADE,
    resource_link_id TEXT NOT NULL,
    template TEXT NOT NULL,
    line_item_url TEXT NOT NULL DEFAULT '',
    UNIQUE (class, resource_link_id, template)
);
CREATE TABLE lti_users (
    learner TEXT PRIMARY KEY REFERENCES learners ON DELETE CASCADE,
    class TEXT NOT NULL REFERENCES lti_courses ON DELETE CASCADE,
    subject TEXT NOT NULL,
    preview INTEGER NOT NULL,
    UNIQUE (class, subject, preview)
);
CREATE TABLE lti_deliveries (
    assignment TEXT NOT NULL REFERENCES lti_links ON DELETE CASCADE,
    learner TEXT NOT NULL REFERENCES lti_users ON DELETE CASCADE,
    due REAL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    released_points REAL,
    released_max_points REAL,
    message TEXT NOT NULL DEFAULT '',
    timestamp INTEGER NOT NULL DEFAULT 0,
    try_count INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL DEFAULT 'queued',
    error TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (assignment, learner)
);
CREATE INDEX lti_due_deliveries ON lti_deliveries (due) WHERE due IS NOT NULL;
CREATE INDEX lti_learner_deliveries ON lti_deliveries (learner);
CREATE TRIGGER lti_queue_new_score AFTER INSERT ON scores BEGIN
    INSERT INTO lti_deliveries (assignment, learner)
    SELECT assignment, learner FROM lti_links JOIN lti_users USING (class)
    WHERE assignment = NEW.assignment AND learner = NEW.learner
    ON CONFLICT DO UPDATE SET due = 0, revision = revision + 1;
END;
CREATE TRIGGER lti_queue_changed_score AFTER UPDATE ON scores BEGIN
    UPDATE lti_deliveries SET due = 0, revision = revision + 1
    WHERE assignment = NEW.assignment AND learner = NEW.learner;
END;
"""
