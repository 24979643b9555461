(** Rounding to nearest in binary64, on real numbers: with subnormals, and without overflow. *)

From Flocq Require Export Core.
From Flocq Require Import Relative Plus_error.
From Verified Require Export Softmax Constants.

Notation format := (generic_format radix2 (FLT_exp (-1074) 53)).
Notation rnd := (round radix2 (FLT_exp (-1074) 53) ZnearestE).

#[export] Instance precision_positive : Prec_gt_0 53 := eq_refl.

(** [x] is [X] to a relative error of [e] units. *)
Definition near (e x X : R) : Prop := Rabs (x - X) <= e * UNIT * X.

(** Linear arithmetic with absolute values and the kernel's error bounds. *)
Ltac linear :=
  unfold near in *;
  repeat match goal with H : Rabs _ <= _ |- _ => apply Rabs_le_inv in H end;
  try apply Rabs_le; unfold EXP_ERROR, MARGIN, UNIT, FLOOR, TRACE in *; simpl bpow in *; lra.

Lemma product_le x y X Y : Rabs x <= X -> Rabs y <= Y -> Rabs (x * y) <= X * Y.
Proof. intros. rewrite Rabs_mult. apply Rmult_le_compat; auto using Rabs_pos. Qed.

Lemma format_rnd x : format (rnd x).
Proof. apply generic_format_round; auto with typeclass_instances. Qed.

Lemma rnd_exact x : format x -> rnd x = x.
Proof. apply round_generic; auto with typeclass_instances. Qed.

Lemma format_multiple m e :
  (-1074 <= e)%Z -> Rabs (IZR m) < 0x1p53 -> format (IZR m * bpow radix2 e).
Proof.
  intros He Hm. apply generic_format_FLT. exists (Float radix2 m e); [easy| |easy].
  apply lt_IZR. rewrite abs_IZR. simpl. lra.
Qed.

Lemma format_integer m : Rabs (IZR m) < 0x1p53 -> format (IZR m).
Proof. intros H. rewrite <- (Rmult_1_r (IZR m)). now apply (format_multiple m 0). Qed.

Lemma rnd_0 : rnd 0 = 0.
Proof. apply rnd_exact, generic_format_0. Qed.

Lemma format_1 : format 1.
Proof. apply format_integer, Rabs_lt. lra. Qed.

Lemma rnd_nonneg x : 0 <= x -> 0 <= rnd x.
Proof. apply round_ge_generic; auto using generic_format_0 with typeclass_instances. Qed.

Lemma rnd_error x X : Rabs x <= X -> Rabs (rnd x - x) <= UNIT * X + 0x1p-1075.
Proof.
  intros HX. destruct (error_N_FLT radix2 (-1074) 53 eq_refl (fun n => negb (Z.even n)) x)
    as (e & a & He & Ha & _ & ->).
  pose proof (product_le _ _ _ _ HX He). linear.
Qed.

(** A sum loses nothing to underflow. *)
Lemma rnd_sum_error x y X :
  format x -> format y -> Rabs (x + y) <= X -> Rabs (rnd (x + y) - (x + y)) <= UNIT * X.
Proof.
  intros Fx Fy HX.
  destruct (FLT_plus_error_N_ex radix2 (-1074) 53 (fun n => negb (Z.even n)) x y Fx Fy)
    as (e & He & ->).
  apply (fun H => Rle_trans _ _ _ H (u_rod1pu_ro_le_u_ro _ _)) in He. unfold u_ro in He.
  pose proof (product_le _ _ _ _ HX He). linear.
Qed.

Lemma rnd_error_below e x :
  (-1021 <= e)%Z -> Rabs x <= bpow radix2 e -> Rabs (rnd x - x) <= bpow radix2 (e - 54).
Proof.
  intros He [H|H].
  - destruct (Req_dec x 0) as [->|Hx].
    { rewrite rnd_0, Rminus_0_r, Rabs_R0. apply bpow_ge_0. }
    eapply Rle_trans; [apply error_le_half_ulp; auto with typeclass_instances|].
    rewrite ulp_neq_0 by exact Hx. change (/ 2) with (bpow radix2 (-1)). rewrite <- bpow_plus.
    apply bpow_le. pose proof (mag_le_bpow radix2 x e Hx H). unfold cexp, FLT_exp. lia.
  - rewrite rnd_exact, Rminus_diag_eq, Rabs_R0; [apply bpow_ge_0|easy|].
    apply generic_format_abs_inv. rewrite H. apply generic_format_FLT_bpow; [easy|lia].
Qed.
