# Turns into roff: the version, the program's help, and each command's after "Command: NAME".

function plain(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  gsub(/'/, "\\(aq", text)
  return "\\&" text
}

function entry(term, text) { print ".TP\n.B " plain(term) (text == "" ? "" : "\n" plain(text)) }

NR == 1 {
  print ".TH REFOLD 1 \"\" \"" $0 "\" \"User Commands\"\n.nh\n.ad l"
  print ".SH NAME\nrefold \\- incremental MapReduce runner"
  print ".SH SYNOPSIS\n.B refold\n.I COMMAND\n.RI [ OPTIONS ]\n.br\n.B refold \\-\\-version"
  print ".SH DESCRIPTION"
  next
}
/^Command: / {
  if (!in_commands++) print ".SH COMMANDS"
  print ".SS " $2
  heading = ""
  next
}
/^$/ { next }
/^Usage: / {
  if (in_commands) print ".PP\n.B " plain(substr($0, 8))
  next
}
/^[^ ].*:$/ {
  heading = $0
  if (heading == "Example:") print ".PP\nExample:"
  next
}
/^[^ ]/ { print ".PP\n" plain($0); next }
heading == "Example:" { print ".IP\n" plain(substr($0, 3)); next }
/^  -h,--help/ || (!in_commands && heading == "Options:") { next }
/^   / { sub(/^ +/, ""); print ".br\n" plain($0); next }
{
  line = substr($0, 3)
  if (match(line, /  +/)) entry(substr(line, 1, RSTART - 1), substr(line, RSTART + RLENGTH))
  else entry(line, "")
}

END {
  print ".SH EXIT STATUS"
  entry("0", "Done.")
  entry("1", "Failed, or the key was not found.")
  entry("2", "Wrong usage or spec.")
  print ".SH FILES"
  entry(".refold/NAME", "A job's state, beside its spec.")
  entry("/usr/share/refold/configs", "Example jobs. Copy the folder to run them.")
  entry("/usr/share/doc/refold", "The job spec, and the rest of the manual.")
}
