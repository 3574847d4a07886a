extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);
typedef struct pair { unsigned char low; long high[2]; } pair;
enum colour { RED, GREEN = 1 << 2 };
static pair table[2] = { { 'a', { 1, 0x2u } }, [1].low = sizeof(pair) };
static int step(int *at, const pair *from) { return (*at += from->high[1]) ? *at % 3 : -1; }
int main(void) {
  int n = __VERIFIER_nondet_int(), i;
  _Bool seen = 0;
  char name[] = { 97, '\n', '\x41' };
  for (i = 0; i < n && !seen; i++) {
    switch (step(&i, &table[n & 1])) {
      case RED: continue;
      case GREEN: seen = 1; break;
      default: goto done;
    }
    do { n >>= 1; } while ((short)n > 07LL);
  }
done:
  if (({ pair copy = table[0]; copy.low; }) != name[0], ~i / n) reach_error();
  return 0;
}
