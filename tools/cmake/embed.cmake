# Run with -P: writes OUTPUT, a source file that defines PageFiles() to give the files in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"runner/inspect/page_files.h\"

std::span<const refold::PageFile> refold::PageFiles() {
  static constexpr PageFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
