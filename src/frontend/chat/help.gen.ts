// Generated from lessonflow.chat.help by tests/support/typescript.py. Do not edit.

export interface HelpView {
  text: string;
  reply: string;
  offer: "collapsed" | "expanded" | "none";
}
