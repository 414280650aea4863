// Takes the place, in the wheel, of two libraries with code under the GPL that Debian's decoders link to: JBIG-KIT for
// libtiff, and the MP3 encoder LAME for libsndfile. build-wheel.sh points all their other functions at left_out.

// libtiff takes this for a failure. While reading, libsndfile only asks for a genre's name, and does without it.
int left_out(void) { return -1; }

// libtiff puts this into its error.
const char* jbg_strerror(int status) {
  (void)status;
  return "the wheel has no JBIG decoder; save the picture with another compression";
}
