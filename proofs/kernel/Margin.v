(** From a computed size to bounds: the quotient's error, and the margin that covers it. *)

From Verified Require Export Weight.

(** [x] is [X] to [e] units, or both are too near underflow for a relative error to mean much. *)
Definition estimate (e x X : R) : Prop := 0 <= X /\ (near e x X \/ (x < FLOOR /\ X <= 2 * FLOOR)).

Lemma estimate_le e e' x X : estimate e x X -> e <= e' -> estimate e' x X.
Proof.
  intros [P [H|H]] He; (split; [exact P|]); [left|now right]. assert (e * X <= e' * X) by nra.
  linear.
Qed.

Lemma rnd_dyadic x m e :
  x = IZR m * bpow radix2 e -> (-1074 <= e)%Z -> Rabs (IZR m) <= 0x1p52 -> rnd x = x.
Proof. intros -> He Hm. apply rnd_exact, format_multiple; [exact He|lra]. Qed.

Theorem margin_encloses x X : estimate 126 x X -> below x <= X <= above x.
Proof.
  intros [P H]. unfold below, above, select.
  unfold sub, add, mul. rewrite (rnd_dyadic (1 - MARGIN) (2 ^ 46 - 1) (-46)),
    (rnd_dyadic (1 + MARGIN) (2 ^ 46 + 1) (-46)), (rnd_dyadic (2 * FLOOR) 1 (-970))
    by (lia || (simpl; linear)).
  split.
  - destruct (Rlt_bool_spec x FLOOR) as [|L]; [exact P|]. destruct H; [|lra].
    assert (FLOOR <= Rmin x GREATEST <= x)
      by (split; [apply Rmin_glb; unfold GREATEST; linear|apply Rmin_l]).
    pose proof (rnd_error (Rmin x GREATEST * (1 - MARGIN)) (Rmin x GREATEST) ltac:(linear)). linear.
  - apply Rmax_Rle. destruct (Rle_dec X (2 * FLOOR)); [now right|left]. destruct H; [|lra].
    pose proof (rnd_error (x * (1 + MARGIN)) (1.001 * x) ltac:(linear)). linear.
Qed.

Lemma quotient_error e f a A b B :
  0 <= e <= 100 -> 0 <= f <= 100 -> 0 <= A -> 0 < B -> near e a A -> near f b B ->
  estimate (e + f + 1.1) (div a b) (A / B).
Proof.
  intros He Hf PA PB Ha Hb. assert (0 <= f * B <= 100 * B) by nra. assert (Pb : 0 < b) by linear.
  assert (PQ : 0 <= A / B) by now apply Rle_mult_inv_pos. split; [exact PQ|].
  replace A with (A / B * B) in Ha by (field; lra). set (Q := A / B) in *. clearbody Q.
  assert (0 <= (e + f) * Q <= 200 * Q) by nra.
  assert (N : near (e + f + 0.01) (a / b) Q).
  { apply Rmult_le_reg_r with b; [exact Pb|]. rewrite <- (Rabs_pos_eq b) at 2 by lra.
    rewrite <- Rabs_mult. replace ((a / b - Q) * b) with (a - Q * b) by (field; lra).
    pose proof (product_le Q _ Q _ ltac:(apply Rabs_le; lra) Hb).
    assert (Hw : Rabs (b - B) <= 100 * UNIT * B) by linear.
    pose proof (product_le ((e + f + 0.01) * Q) _ (201 * Q) _ ltac:(apply Rabs_le; lra) Hw).
    assert (0 <= Q * B) by nra. linear. }
  clear Ha Hb. pose proof (rnd_error (a / b) (1.001 * Q) ltac:(linear)). unfold div.
  destruct (Rle_dec Q (FLOOR / 2)); [right|left]; linear.
Qed.

(** A weight over a denominator that is not small. A flushed weight lands beneath the floor. *)
Theorem share_error f a A b B :
  0 <= f <= 100 -> is_weight a A -> 0x1p-47 <= B -> near f b B ->
  estimate (f + 4.1) (div a b) (A / B).
Proof.
  intros Hf ([_ Pa] & PA & [Ha|Ha]) PB Hb.
  - apply (estimate_le (3 + f + 1.1)); [apply quotient_error|]; auto; lra.
  - assert (f * B <= 100 * B) by nra.
    assert (small : forall x y, 0 <= x <= TRACE -> 0x1p-48 <= y -> 0 <= x / y <= 0x1p48 * TRACE).
    { intros x y Hx Hy. assert (E : x = x / y * y) by (field; lra). unfold TRACE in *. split; nra. }
    pose proof (small a b ltac:(lra) ltac:(linear)). pose proof (small A B ltac:(lra) ltac:(lra)).
    clear small Hb. pose proof (rnd_error (a / b) (a / b) ltac:(linear)).
    split; [lra|right]. unfold div. linear.
Qed.
