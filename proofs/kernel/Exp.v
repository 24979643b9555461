(** The kernel's exp on IEEE 754 bit patterns: nothing overflows, the addition to the exponent
    field scales exactly, and the result is within EXP_ERROR. *)

Set Warnings "-ambiguous-paths".
From Coq Require Import QArith.
From Flocq Require Import BinarySingleNaN Binary Bits.
From Verified Require Export ExpError.
Open Scope R_scope.

Notation value := (B2R 53 1024).
Notation finite x := (is_finite 53 1024 x = true).

(** * No step overflows *)

(** The float [b] is the real [x], of size at most 2^e. The crudest such bounds are enough. *)
Definition holds (b : binary64) (x : R) (e : Z) : Prop :=
  finite b /\ value b = x /\ Rabs x <= bpow radix2 e.

Lemma no_overflow x e : Rabs x <= bpow radix2 e -> (0 <=? e)%Z && (e <? 1024)%Z = true ->
  Rabs (rnd x) <= bpow radix2 e /\ Rlt_bool (Rabs (rnd x)) (bpow radix2 1024) = true.
Proof.
  intros Hx [A%Z.leb_le B%Z.ltb_lt]%andb_prop. assert (H : Rabs (rnd x) <= bpow radix2 e).
  { apply abs_round_le_generic; auto with typeclass_instances.
    apply generic_format_FLT_bpow; [easy|lia]. }
  split; [exact H|]. apply Rlt_bool_true, (Rle_lt_trans _ _ _ H), bpow_lt, B.
Qed.

Lemma sum_size x y e f :
  Rabs x <= bpow radix2 e -> Rabs y <= bpow radix2 f -> Rabs (x + y) <= bpow radix2 (Z.max e f + 1).
Proof.
  intros. rewrite bpow_plus. pose proof (bpow_le radix2 _ _ (Z.le_max_l e f)).
  pose proof (bpow_le radix2 _ _ (Z.le_max_r e f)). linear.
Qed.

Lemma product_size x y e f :
  Rabs x <= bpow radix2 e -> Rabs y <= bpow radix2 f -> Rabs (x * y) <= bpow radix2 (e + f).
Proof. rewrite bpow_plus. apply product_le. Qed.

Notation fits e := ((0 <=? e)%Z && (e <? 1024)%Z = true).

Ltac by_flocq size fit correct :=
  destruct (no_overflow _ _ size fit) as [Hsize Hfit]; generalize correct; cbv zeta;
  change (SpecFloat.fexp 53 1024) with (FLT_exp (-1074) 53); cbn [round_mode]; rewrite Hfit;
  intros (Hvalue & Hfinite & _).

Lemma holds_add a b x y e f : holds a x e -> holds b y f -> fits (Z.max e f + 1) ->
  holds (b64_plus mode_NE a b) (add x y) (Z.max e f + 1).
Proof.
  intros (Fa & <- & Ha) (Fb & <- & Hb) H.
  now by_flocq (sum_size _ _ _ _ Ha Hb) H
    (Bplus_correct 53 1024 eq_refl eq_refl binop_nan_pl64 mode_NE a b Fa Fb).
Qed.

Lemma holds_sub a b x y e f : holds a x e -> holds b y f -> fits (Z.max e f + 1) ->
  holds (b64_minus mode_NE a b) (sub x y) (Z.max e f + 1).
Proof.
  intros (Fa & <- & Ha) (Fb & <- & Hb) H. rewrite <- Rabs_Ropp in Hb.
  now by_flocq (sum_size _ _ _ _ Ha Hb : Rabs (value a - value b) <= _) H
    (Bminus_correct 53 1024 eq_refl eq_refl binop_nan_pl64 mode_NE a b Fa Fb).
Qed.

Lemma holds_mul a b x y e f : holds a x e -> holds b y f -> fits (e + f) ->
  holds (b64_mult mode_NE a b) (mul x y) (e + f).
Proof.
  intros (Fa & <- & Ha) (Fb & <- & Hb) H.
  by_flocq (product_size _ _ _ _ Ha Hb) H
    (Bmult_correct 53 1024 eq_refl eq_refl binop_nan_pl64 mode_NE a b).
  now rewrite Fa, Fb in Hfinite.
Qed.

Lemma holds_fma a b c x y z e f g :
  holds a x e -> holds b y f -> holds c z g -> fits (Z.max (e + f) g + 1) ->
  holds (b64_fma mode_NE a b c) (fma x y z) (Z.max (e + f) g + 1).
Proof.
  intros (Fa & <- & Ha) (Fb & <- & Hb) (Fc & <- & Hc) H.
  now by_flocq (sum_size _ _ _ _ (product_size _ _ _ _ Ha Hb) Hc) H
    (Bfma_correct 53 1024 eq_refl eq_refl ternop_nan_pl64 mode_NE a b c Fa Fb Fc).
Qed.

(** Shows that a constant is a float, by computing its nearest one. *)
Ltac exact_constant q :=
  let f := eval vm_compute in (B2FF 53 1024 (double q)) in
  assert (E : B2FF 53 1024 (double q) = f) by (vm_compute; reflexivity);
  unfold holds; rewrite <- is_finite_B2FF, <- FF2R_B2FF, E; clear; constants;
  unfold FF2R, F2R; cbn [Fnum Fexp cond_Zopp Z.opp]; repeat split; linear.

Lemma exp_steps_finite high low :
  finite high -> finite low -> Rabs (value high) <= 708 -> Rabs (value low) <= 0x1p-40 ->
  let bits := exp_steps_64 high low in let real := exp_steps_real (value high) (value low) in
  (exists e, holds (fst bits) (fst real) e) /\ (exists e, holds (snd bits) (snd real) e).
Proof.
  intros Fh Fl Hh Hl.
  assert (holds high (value high) 10) by (repeat split; auto; linear).
  assert (holds low (value low) 0) by (repeat split; auto; linear).
  assert (holds (double ROUNDER) (Q2R ROUNDER) 53) by exact_constant ROUNDER.
  assert (all : Forall (fun q => holds (double q) (Q2R q) 1)
    [LOG2_E; - LN2_HIGH; - LN2_LOW; C0; C1; C2; C3; C4; C5; C6; C7; C8; C9; C10; C11]%Q).
  { repeat (apply Forall_cons; [match goal with |- holds (double ?q) _ _ => exact_constant q end|]).
    constructor. }
  repeat (apply Forall_cons_iff in all; destruct all as [? all]).
  cbv beta iota zeta delta [exp_steps_64 exp_steps_real exp_steps ExpModel.operand fst snd].
  split; eexists; repeat lazymatch goal with
    | H : holds ?b _ _ |- holds ?b _ _ => exact H
    | |- holds (b64_fma _ _ _ _) _ _ => eapply holds_fma
    | |- holds (b64_plus _ _ _) _ _ => eapply holds_add
    | |- holds (b64_minus _ _ _) _ _ => eapply holds_sub
    | |- holds (b64_mult _ _ _) _ _ => eapply holds_mul
    end; reflexivity.
Qed.

(** * The addition to the exponent field *)

Lemma bounded_normal m e :
  (2 ^ 52 <= Zpos m < 2 ^ 53)%Z -> (-1074 <= e <= 971)%Z -> SpecFloat.bounded 53 1024 m e = true.
Proof.
  intros Hm He. apply andb_true_intro. split; [|apply Z.leb_le; lia]. apply Zeq_is_eq_bool.
  rewrite Digits.Zpos_digits2_pos, (Digits.Zdigits_unique radix2 _ 53) by exact Hm.
  unfold SpecFloat.fexp, SpecFloat.emin. lia.
Qed.

Lemma normal_float m e : (2 ^ 52 <= m < 2 ^ 53)%Z -> (-1074 <= e <= 971)%Z ->
  exists b, finite b /\ value b = IZR m * bpow radix2 e /\
    bits_of_b64 b = ((e + 1074) * 2 ^ 52 + m)%Z.
Proof.
  intros Hm He. destruct m as [|m|m]; [lia| |lia].
  exists (B754_finite 53 1024 false m e (bounded_normal m e Hm He)). repeat split.
  unfold bits_of_b64, bits_of_binary_float, join_bits. rewrite Zle_bool_true by lia.
  rewrite Z.shiftl_mul_pow2 by lia. change (SpecFloat.emin _ _) with (-1074)%Z. lia.
Qed.

Lemma normal_bits b m e : (2 ^ 52 <= m < 2 ^ 53)%Z -> (-1074 <= e <= 971)%Z ->
  value b = IZR m * bpow radix2 e -> bits_of_b64 b = ((e + 1074) * 2 ^ 52 + m)%Z.
Proof.
  intros Hm He Hb. destruct (normal_float m e Hm He) as (c & _ & Hc & <-). f_equal.
  assert (0 < IZR m * bpow radix2 e)
    by (apply Rmult_lt_0_compat; [apply IZR_lt; lia|apply bpow_gt_0]).
  apply B2R_inj; [destruct b|destruct c|congruence]; try reflexivity; simpl in Hb, Hc; lra.
Qed.

Lemma mantissa_of x e : format x -> (-1074 <= e)%Z ->
  bpow radix2 (53 + e - 1) <= x < bpow radix2 (53 + e) ->
  exists m, (2 ^ 52 <= m < 2 ^ 53)%Z /\ x = IZR m * bpow radix2 e.
Proof.
  intros F He Hx. unfold generic_format, cexp, F2R in F. cbn [Fnum Fexp] in F.
  rewrite (mag_unique_pos radix2 x _ Hx) in F.
  replace (FLT_exp _ _ _) with e in F by (unfold FLT_exp; lia).
  set (m := Ztrunc _) in F. exists m. split; [|exact F]. clearbody m.
  replace (53 + e - 1)%Z with (52 + e)%Z in Hx by ring. rewrite !bpow_plus, F in Hx.
  split;
    [apply le_IZR, (Rmult_le_reg_r (bpow radix2 e))|apply lt_IZR, (Rmult_lt_reg_r (bpow radix2 e))];
    try apply bpow_gt_0; apply Hx.
Qed.

Theorem add_to_exponent_scales power shifted N :
  0.5 <= value power < 2 -> value shifted = Q2R ROUNDER + IZR N -> (-1021 <= N <= 1021)%Z ->
  finite (add_to_exponent power shifted) /\
  value (add_to_exponent power shifted) = value power * bpow radix2 N.
Proof.
  intros Hp Hs HN.
  assert (exists e, (-53 <= e <= -52)%Z /\ exists m, (2 ^ 52 <= m < 2 ^ 53)%Z /\
    value power = IZR m * bpow radix2 e) as (e & He & m & Hm & E).
  { destruct (Rlt_dec (value power) 1); [exists (-53)%Z|exists (-52)%Z]; (split; [easy|]);
      (apply mantissa_of; [apply (generic_format_B2R 53 1024)|easy|linear]). }
  destruct (normal_float m (e + N) Hm ltac:(lia)) as (b & Fb & Eb & Bb).
  replace (add_to_exponent power shifted) with b; [split; [easy|rewrite Eb, E, bpow_plus; ring]|].
  unfold add_to_exponent. rewrite (normal_bits power m e), (normal_bits shifted (3 * 2 ^ 51 + N) 0);
    try lia; [|rewrite Hs, plus_IZR; constants; simpl; lra|exact E].
  rewrite <- (Z.mod_unique_pos _ _ (1074 * 2 ^ 40 + 3 * 2 ^ 39) (bits_of_b64 b)) by lia.
  symmetry. exact (binary_float_of_bits_of_binary_float 52 11 eq_refl eq_refl eq_refl b).
Qed.

(** * elementary.exp *)

Lemma least_exact : holds (double EXP_LEAST) (Q2R EXP_LEAST) 10.
Proof. exact_constant EXP_LEAST. Qed.

Theorem kernel_exp_value high low otherwise :
  finite high -> finite low -> Q2R EXP_LEAST <= value high <= 708 -> Rabs (value low) <= 0x1p-40 ->
  finite (kernel_exp high low otherwise) /\
  value (kernel_exp high low otherwise) = exp_real (value high) (value low) (value otherwise).
Proof.
  intros Fh Fl Hh Hl.
  assert (Ha : Rabs (value high) <= 708) by (revert Hh; constants; intros; linear).
  replace (kernel_exp high low otherwise)
    with (add_to_exponent (fst (exp_steps_64 high low)) (snd (exp_steps_64 high low))).
  - destruct (exp_steps_finite high low Fh Fl Ha Hl) as [(? & _ & Ep & _) (? & _ & Es & _)].
    destruct (exp_steps_error _ _ (generic_format_B2R 53 1024 high) Ha Hl)
      as (N & EN & HN & Hp & _).
    rewrite (exp_real_scaled _ _ _ N (proj1 Hh) EN), <- Ep.
    apply add_to_exponent_scales; [rewrite Ep; lra|now rewrite Es|exact HN].
  - destruct least_exact as (F & E & _). unfold kernel_exp, b64_compare.
    rewrite Bcompare_correct, E by assumption.
    destruct (Rcompare_spec (value high) (Q2R EXP_LEAST)); [exfalso; lra|reflexivity..].
Qed.

Theorem kernel_exp_error high low otherwise :
  finite high -> finite low -> Q2R EXP_LEAST <= value high <= 708 -> Rabs (value low) <= 0x1p-40 ->
  let result := kernel_exp high low otherwise in let truth := exp (value high + value low) in
  finite result /\ Rabs (value result - truth) <= EXP_ERROR * truth.
Proof.
  intros Fh Fl Hh Hl. cbv zeta.
  destruct (kernel_exp_value high low otherwise Fh Fl Hh Hl) as [F ->].
  destruct (exp_real_error _ _ (value otherwise) (generic_format_B2R 53 1024 high) Hh Hl) as [_ H].
  split; [exact F|]. clear - H. linear.
Qed.

Theorem kernel_exp_flushes high low otherwise :
  (finite high /\ value high < Q2R EXP_LEAST) \/ high = B754_infinity 53 1024 true \/
    is_nan 53 1024 high = true ->
  kernel_exp high low otherwise = otherwise.
Proof.
  destruct least_exact as (F & E & _). unfold kernel_exp, b64_compare. intros [[Fh H]|[->|H]].
  - now rewrite Bcompare_correct, E, Rcompare_Lt.
  - now destruct (double EXP_LEAST).
  - now destruct high.
Qed.
