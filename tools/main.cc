#include "refold/main.h"

int main(int argc, char** argv) { return refold::Main(argc, argv); }
