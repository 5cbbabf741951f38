// Generated from every action and view by tests/support/typescript.py. Do not edit.

export interface ActionMap {
  _abort_uploads: { args: [keys: Array<string>]; result: null };
  _add_case: { args: [node: string, inputs: Record<string, string>, expected: Record<string, string>]; result: null };
  _add_library_files: { args: [group: string, file_ids: Array<string>]; result: null };
  _advance_recording: { args: []; result: null };
  _allow_provider: { args: [model: string]; result: null };
  _announce_uploads: { args: [group: string, files: Array<[string, number]>]; result: Array<string | null> };
  _answer_cue: { args: [cue: string, answer: string | Record<string, any>]; result: null };
  _apply_edits: { args: [calls: Array<[string, Array<any>, Record<string, any>]>]; result: import("../editor/views.gen").EditOutcome };
  _apply_roster_decisions: { args: [field: string, changes: Record<string, Record<string, any>>]; result: import("../chat/roster/views.gen").RosterView };
  _approve_server: { args: [name: string, displayed_entry: string]; result: null };
  _build_workflow: { args: [outline: Record<string, any>]; result: string };
  _compare_versions: { args: [old_key: string, new_key: string]; result: import("../editor/views.gen").ComparisonView };
  _connect_model: { args: [name: string, key: string, address: string]; result: Record<string, any> };
  _continue_run: { args: [single_step: boolean]; result: null };
  _copy_nodes: { args: [names: Array<string>]; result: import("../editor/views.gen").ClipboardView };
  _correct_case: { args: [node: string, case_id: string, field: string, text: string]; result: null };
  _delete_file: { args: [file_id: string]; result: null };
  _delete_learner: { args: [learner: string]; result: null };
  _delete_run: { args: [run_id: string]; result: null };
  _delete_secret: { args: [name: string]; result: null };
  _describe_callee: { args: [name: string]; result: CalleeView | null };
  _disconnect_provider: { args: [prefix: string]; result: null };
  _dismiss_help: { args: []; result: null };
  _download_file: { args: [run_id: string, index: number]; result: string };
  _download_workflow: { args: []; result: [string, string] };
  _edit_review: { args: [value: any, question_id?: string | null]; result: null };
  _evaluate_branches: { args: [name: string]; result: Array<boolean | null> };
  _export_class: { args: [deidentify: boolean]; result: string };
  _export_marks: { args: [export_type: "feedback" | "gradebook" | "report", suffix: string]; result: string };
  _export_marks_to_lms: { args: [lms_format: "canvas" | "moodle", worksheet: ArrayBuffer]; result: [Record<string, string>, Array<string>] };
  _export_scores_to_lms: { args: [lms_format: "canvas" | "moodle", worksheet: ArrayBuffer]; result: [Record<string, string>, Array<string>] };
  _export_study: { args: [suffix: string]; result: string };
  _export_table: { args: [step: number, suffix: string, run_id: string]; result: string } | { args: [step: number, suffix: string]; result: string };
  _generate_outline: { args: [plan: string]; result: import("../editor/start-screen/plan.gen").OutlineView };
  _get_bench_setup: { args: [node: string]; result: import("../editor/bench/views.gen").BenchSetup };
  _get_file: { args: [run_id: string, index: number]; result: import("../classroom/views.gen").FileView };
  _get_flag_text: { args: [key: [string, string, string]]; result: string };
  _get_lms_source: { args: []; result: ["canvas" | "moodle" | null, boolean] };
  _get_marks: { args: [revision: number, indices: Array<number>]; result: Array<import("../chat/marks/views.gen").LearnerMarksView> };
  _get_model_options: { args: []; result: Record<string, any> };
  _get_next_review: { args: [revision: number, criterion: number]; result: import("../chat/marks/views.gen").ReviewItemView | null };
  _get_roster: { args: [field: string]; result: import("../chat/roster/views.gen").RosterView };
  _get_secret_sources: { args: [server: string]; result: Record<string, string> };
  _get_sharing_options: { args: []; result: import("../page/views.gen").SharingOptions };
  _get_start_values: { args: []; result: import("../chat/views.gen").StartValuesView };
  _get_step_cases: { args: [index: number]; result: import("../editor/bench/cases.gen").CasesView };
  _get_submission_file: { args: [digest: string]; result: string };
  _get_submission_original: { args: [field: string, name: string, key: string]; result: [string, string] };
  _get_submission_text: { args: [field: string, name: string]; result: string };
  _go_to_item: { args: [position: number, question?: number | null]; result: null };
  _grade_hand_ins: { args: [field: string]; result: null };
  _import_clipboard: { args: [text: string, directory: string]; result: string };
  _import_ready_part: { args: [file_name: string]; result: string };
  _inspect_item: { args: [index: number, item_index: number]; result: import("../editor/views.gen").ExecutionView };
  _inspect_step: { args: [index: number]; result: import("../editor/views.gen").StepView | null };
  _list_connections: { args: []; result: Record<string, any> };
  _list_directory_files: { args: [images: boolean]; result: Array<string> };
  _list_group_columns: { args: [node: string, file: string]; result: Array<string> };
  _list_library_files: { args: []; result: Array<import("../chat/views.gen").LibraryFileView> };
  _list_marks: { args: [revision: number]; result: Array<import("../chat/marks/views.gen").RowView> };
  _list_models: { args: [prefix: string]; result: Array<string> };
  _list_parts: { args: []; result: import("../editor/views.gen").PartsView };
  _list_runs: { args: []; result: null };
  _list_saved_cases: { args: [node: string]; result: import("../editor/bench/cases.gen").CasesView };
  _list_versions: { args: []; result: Array<[string, string]> };
  _list_workflow_files: { args: []; result: Array<string> };
  _load_chat_image: { args: [run_id: string, message_id: string, target: string]; result: string };
  _load_image: { args: [message_id: string, target: string]; result: string };
  _load_images: { args: [text: string]; result: Array<[string, string]> };
  _load_plan_draft: { args: []; result: import("../editor/start-screen/plan.gen").PlanDraftView | null };
  _make_part: { args: [names: Array<string>, label: string]; result: string };
  _mark_seen: { args: [keys: Array<[string, string, string]>]; result: null };
  _navigate: { args: [call_path: Array<string>]; result: null };
  _open_marks: { args: [revision: number, indices: Array<number>]; result: Array<[import("../chat/marks/views.gen").LearnerMarksView, import("../chat/marks/views.gen").WorkView]> };
  _open_run: { args: [run_id: string]; result: null };
  _optimize_prompt: { args: [node: string, raw_choices: Record<string, any>, prompt_names: Array<string>]; result: boolean };
  _pause_run: { args: []; result: null };
  _play_recording: { args: []; result: null };
  _poll_class: { args: [learner: string, run_id: string, cached_stamps: Array<string>, tab?: "gradebook" | "learners" | "questions"]; result: import("../classroom/views.gen").ClassroomView };
  _poll_deliveries: { args: []; result: Array<DeliveriesView> };
  _preview_template: { args: [text: string]; result: Array<[string, boolean]> };
  _publish_edits: { args: [assignment_id: string]; result: null };
  _publish_files: { args: []; result: boolean };
  _read_plan: { args: [name: string, size: number, offset: number, chunk: ArrayBuffer]; result: string | null };
  _recover_draft: { args: [draft_name: string]; result: null };
  _release_scores: { args: [assignment_id: string, scores: Array<[string, number, number]>]; result: null };
  _remove_case: { args: [case_id: string]; result: null };
  _remove_upload: { args: [key: string]; result: null };
  _rename_roster_learner: { args: [field: string, name: string, new_name: string]; result: import("../chat/roster/views.gen").RosterView };
  _replace_submissions: { args: [field: string, name: string, file_count: number]; result: import("../chat/roster/views.gen").RosterView };
  _request_help: { args: []; result: null };
  _resolve_draft: { args: [keep: boolean]; result: null };
  _restore_case: { args: []; result: null };
  _retry_deliveries: { args: [assignment_id: string, status: "queued" | "refused" | "retrying" | "sent", cause: string]; result: null };
  _retry_step: { args: [skip_failed?: boolean]; result: null };
  _return_marks: { args: []; result: string };
  _rewind_run: { args: [message_id: string]; result: null };
  _run_study: { args: [node: string, raw_choices: Record<string, any>, prompt_names: Array<string>]; result: boolean };
  _save_case: { args: [index: number, item?: string, expected?: Record<string, string> | null]; result: string };
  _save_choices: { args: [node: string, raw_choices: Record<string, any>]; result: null };
  _save_corrected_cases: { args: []; result: string };
  _save_corrections: { args: []; result: number };
  _save_label: { args: [position: number, question: number, option: number | null]; result: null };
  _save_plan_draft: { args: [draft: import("../editor/start-screen/plan.gen").PlanDraftView]; result: null };
  _save_secret: { args: [name: string, value: string]; result: null };
  _save_workflow: { args: [file_name: string | null, overwrite: boolean, name?: string | null]; result: import("../editor/views.gen").SaveOutcome };
  _select_assignment: { args: [class_id: string, assignment_id: string]; result: null };
  _send_message: { args: [text: string, previous_message_id: string | null, edited?: any]; result: null };
  _set_case_public: { args: [case_id: string, is_public: boolean]; result: null };
  _set_feedback: { args: [revision: number, index: number, question: number, text: string]; result: import("../chat/marks/views.gen").LearnerMarksView };
  _set_field_value: { args: [name: string, value: any, question_id?: string | null]; result: null };
  _set_gallery_open: { args: [is_open: boolean]; result: null };
  _set_language: { args: [language: string]; result: null };
  _set_level: { args: [revision: number, index: number, criterion: number, level: string | null]; result: import("../chat/marks/views.gen").DecisionView };
  _set_level_and_advance: { args: [revision: number, index: number, criterion: number, level: string]; result: [import("../chat/marks/views.gen").DecisionView, import("../chat/marks/views.gen").ReviewItemView | null] };
  _set_memory: { args: [name: string, value: any]; result: null };
  _set_name: { args: [name: string]; result: null };
  _set_paused: { args: [paused: boolean]; result: null };
  _show_more_messages: { args: []; result: null };
  _start_lesson: { args: []; result: null };
  _start_new_run: { args: []; result: null };
  _start_sharing: { args: [on_network: boolean, class_name: string, assignment_name: string, max_cost: string, alert_urls: string]; result: null };
  _start_with_values: { args: [values: Record<string, any>]; result: Record<string, string> };
  _stop_outlining: { args: []; result: null };
  _stop_run: { args: []; result: null };
  _stop_sharing: { args: [assignment_id: string]; result: null };
  _stop_study: { args: []; result: null };
  _submit_form: { args: [values: Record<string, any>, previous_message_id: string | null]; result: null };
  _test_alert: { args: [assignment_id: string, class_name: string, alert_urls: string]; result: null };
  _test_model: { args: []; result: Record<string, any> };
  _toggle_breakpoint: { args: [name: string]; result: null };
  _try_answer: { args: [name: string, reply: string, seed: number]; result: TrialView };
  _try_prompt: { args: [index: number, prompt: string]; result: import("../editor/views.gen").StepView };
  _upload_chunk: { args: [key: string, start: number, data: ArrayBuffer]; result: boolean };
  _upload_document: { args: [name: string, size: number, offset: number, chunk: ArrayBuffer]; result: string | null };
  _upload_image: { args: [name: string, size: number, offset: number, chunk: ArrayBuffer]; result: string | null };
  _upload_questions: { args: [name: string, file_name: string, size: number, offset: number, chunk: ArrayBuffer]; result: ImportView | null };
  _upload_workflow: { args: [name: string, size: number, offset: number, chunk: ArrayBuffer]; result: string | null };
  _use_gateway: { args: [address: string, key: string]; result: null };
  _use_model: { args: [name: string]; result: null };
  _write_document: { args: [title: string, text: string]; result: null };
  load: { args: [flow: string]; result: null };
  set_closed: { args: [closed: boolean]; result: null };
  set_consent: { args: [learner: string, consent: boolean | null]; result: null };
}

export interface ViewMap {
  _author: import("../chat/views.gen").AuthorView;
  _bench: import("../editor/bench/views.gen").BenchView | null;
  _cue: import("../chat/views.gen").CueView | null;
  _document: import("../editor/views.gen").WorkflowView;
  _documents: Array<import("../chat/views.gen").DocumentView>;
  _earlier_chats: Array<import("../chat/views.gen").EarlierChat>;
  _extras: Record<string, any>;
  _forms: import("../editor/views.gen").FormsView;
  _gallery: import("../editor/views.gen").GalleryView | null;
  _help: import("../chat/help.gen").HelpView;
  _input: import("../chat/views.gen").InputView;
  _item: import("../labeller/views.gen").LabellerView;
  _language_code: string;
  _learner: import("../page/views.gen").LearnerView;
  _live: import("../chat/views.gen").LiveView;
  _planning: import("../editor/views.gen").PlanningView;
  _seconds_left: number;
  _sharing: import("../page/views.gen").SharingView | null;
  _status: import("../chat/views.gen").StatusView;
  _trace: import("../editor/views.gen").TraceView | null;
  _transcript: import("../chat/views.gen").TranscriptView;
  _view_error: string | null;
}

export interface CalleeView {
  variables: Record<string, "any" | "boolean" | "list" | "number" | "record" | "string">;
  references: Array<import("../editor/views.gen").ReferenceView>;
  endLabels: Record<string, string>;
}

export interface DeliveriesView {
  assignmentId: string;
  assignmentName: string;
  hasLineItem: boolean;
  sentCount: number;
  queuedCount: number;
  pending: Array<PendingScoreView>;
  unfinished: Array<PendingScoreView>;
  errors: Array<DeliveryErrorView>;
}

export interface DeliveryErrorView {
  names: Array<string>;
  cause: string;
  status: "queued" | "refused" | "retrying" | "sent";
}

export interface ImportView {
  questionCount: number;
  skipped: Array<string>;
  changed: Array<string>;
}

export interface PendingScoreView {
  learner: string;
  name: string;
  points: number;
  maxPoints: number;
}

export interface TrialView {
  question: string;
  expected: string;
  verdict: string;
  feedback: string;
  error: string;
}
