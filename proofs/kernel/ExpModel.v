(** elementary.exp, operation by operation, and its meaning on IEEE 754 bit patterns.
    tests/test_proof_constants.py reads [exp_steps] and compares it with a trace of the code. *)

From Coq Require Import QArith.
From Flocq Require Import Core BinarySingleNaN Binary Bits.
From Verified Require Import Constants.

Section Steps.
Context {T : Type} (constant : Q -> T) (add sub mul : T -> T -> T) (fma : T -> T -> T -> T).
Local Coercion operand (q : Q) : T := constant q.

(** The two arguments of add_to_exponent. *)
Definition exp_steps (high low : T) : T * T :=
  let shifted := fma high LOG2_E ROUNDER in
  let n := sub shifted ROUNDER in
  let major := fma n (-LN2_HIGH) high in
  let minor := fma n (-LN2_LOW) low in
  let r := add major minor in
  let square := mul r r in
  let odd := fma C11 square C9 in
  let odd := fma odd square C7 in
  let odd := fma odd square C5 in
  let odd := fma odd square C3 in
  let even := fma C10 square C8 in
  let even := fma even square C6 in
  let even := fma even square C4 in
  let even := fma even square C2 in
  let tail := fma odd r even in
  let inner := fma tail r C1 in
  let power := fma inner r C0 in
  pair power shifted.
End Steps.

(** For a fraction whose denominator is a power of two. *)
Definition double (q : Q) : binary64 :=
  binary_normalize 53 1024 eq_refl eq_refl mode_NE (Qnum q) (- Z.log2 (Zpos (Qden q))) false.

(** lanes.add_to_exponent: x + (y << 52) on 64-bit words. *)
Definition add_to_exponent (x y : binary64) : binary64 :=
  b64_of_bits ((bits_of_b64 x + bits_of_b64 y * 2 ^ 52) mod 2 ^ 64).

Definition exp_steps_64 : binary64 -> binary64 -> binary64 * binary64 :=
  exp_steps double (b64_plus mode_NE) (b64_minus mode_NE) (b64_mult mode_NE) (b64_fma mode_NE).

Definition kernel_exp (high low otherwise : binary64) : binary64 :=
  match b64_compare high (double EXP_LEAST) with
  | Some Gt | Some Eq => add_to_exponent (fst (exp_steps_64 high low)) (snd (exp_steps_64 high low))
  | Some Lt | None => otherwise
  end.
