/* Moves a quantity from one counter to another, two units at a time. Nothing is lost. */
extern int __VERIFIER_nondet_int(void);
extern void __VERIFIER_assume(int);
extern void reach_error(void);

int main(void) {
  int total = __VERIFIER_nondet_int();
  __VERIFIER_assume(total >= 0 && total <= 1000000000);
  int left = total;
  int moved = 0;

  while (left >= 2) {
    left -= 2;
    moved += 2;
  }
  if (moved + left != total || moved % 2 != 0) reach_error();
  return 0;
}
