INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage, creation_time, last_update_time, workspace) VALUES
(1, 'review_workflow', 'file:///home/user/shop/.mlflow/artifacts/review_workflow', 'active', 1798513435579, 1798513435579, 'default');
INSERT INTO runs (run_uuid, name, source_type, source_name, entry_point_name, user_id, status, start_time, end_time, source_version, lifecycle_stage, artifact_uri, experiment_id, deleted_time) VALUES
('39a70ea69b4b42c0a53309ce4ca62f92', 'review_workflow', 'UNKNOWN', '', '', 'unknown', 'FINISHED', 1798513435600, 1798513435757, '', 'active', 'file:///home/user/shop/.mlflow/artifacts/review_workflow/39a70ea69b4b42c0a53309ce4ca62f92/artifacts', 1, NULL);
INSERT INTO tags (key, value, run_uuid) VALUES
('mlflow.runName', 'review_workflow', '39a70ea69b4b42c0a53309ce4ca62f92');
INSERT INTO params (key, value, run_uuid) VALUES
('model', 'm', '39a70ea69b4b42c0a53309ce4ca62f92');
INSERT INTO metrics (key, value, timestamp, run_uuid, step, is_nan) VALUES
('evaluate_a.verdict', 1.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.findings.ok', 0.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.findings.info', 1.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.findings.warning', 0.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.findings.error', 0.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.verdicts.ok', 0.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.verdicts.info', 1.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.verdicts.warning', 0.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('evaluate_a.verdicts.error', 0.0, 1798513435718, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.verdict', 1.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.findings.ok', 0.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.findings.info', 1.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.findings.warning', 0.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.findings.error', 0.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.verdicts.ok', 0.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.verdicts.info', 1.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.verdicts.warning', 0.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0),
('review:tone.verdicts.error', 0.0, 1798513435720, '39a70ea69b4b42c0a53309ce4ca62f92', 1, 0);
INSERT INTO latest_metrics (key, value, timestamp, step, is_nan, run_uuid) VALUES
('evaluate_a.verdict', 1.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.findings.ok', 0.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.findings.info', 1.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.findings.warning', 0.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.findings.error', 0.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.verdicts.ok', 0.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.verdicts.info', 1.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.verdicts.warning', 0.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('evaluate_a.verdicts.error', 0.0, 1798513435718, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.verdict', 1.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.findings.ok', 0.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.findings.info', 1.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.findings.warning', 0.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.findings.error', 0.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.verdicts.ok', 0.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.verdicts.info', 1.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.verdicts.warning', 0.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92'),
('review:tone.verdicts.error', 0.0, 1798513435720, 1, 0, '39a70ea69b4b42c0a53309ce4ca62f92');
