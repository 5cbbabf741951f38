// The marks screen's export to the LMS from which the work was downloaded.
import { useContext, useEffect, useState } from "preact/hooks";
import { ConnectionContext } from "../shared/connection";
import type { ActionResult } from "../shared/protocol";
import { LmsExportButton } from "./export";

/** `revision` changes each time that the class is graded, which may have added work. */
export function MarksLmsExport({ revision }: { revision: number }) {
  const connection = useContext(ConnectionContext);
  const [[format, hasWorksheet], setSource] = useState<ActionResult<"_get_lms_source">>([null, false]);
  useEffect(() => {
    connection.call("_get_lms_source").then(setSource, () => setSource([null, false]));
  }, [connection, revision]);
  return (
    format && (
      <LmsExportButton
        format={format}
        needsWorksheet={format === "moodle" && !hasWorksheet}
        exportFiles={(worksheet) => connection.call("_export_marks_to_lms", format, worksheet)}
      />
    )
  );
}
