(** The corner theorem for a weight that is non-negative and increasing only on each class's own
    interval, as f(u) = u is. [Corner.share_attained] shows that both bounds are attained. *)

From Verified Require Export Corner.

Definition weight_on (f : R -> R) (lower upper : R) : Prop :=
  forall x y, lower <= x -> x <= y -> y <= upper -> 0 <= f x <= f y.

Lemma weights_ordered (f : R -> R) xs ys i :
  Forall2 (fun x y => 0 <= f x <= f y) xs ys -> (i < length xs)%nat ->
  0 <= f (nth i xs 0) <= f (nth i ys 0) /\
  0 <= sum (map f (rivals xs i)) <= sum (map f (rivals ys i)).
Proof.
  intros H. revert i. induction H as [|x y xs ys ? H IH]; intros [|i] Hi; simpl in Hi; try lia.
  - split; [easy|]. cbn [rivals firstn skipn app]. clear - H. induction H; simpl; lra.
  - specialize (IH i ltac:(lia)). unfold rivals in *. simpl in *. lra.
Qed.

Theorem luce_bounds f lo hi u i :
  Forall2 (weight_on f) lo hi -> 0 < sum (map f lo) -> box lo hi u -> (i < length u)%nat ->
  corner_share f lo hi i <= share f u i <= corner_share f hi lo i.
Proof.
  intros Hf Hpos [Hlo Hhi] Hi. pose proof (ordered_length _ _ Hlo).
  assert (Forall2 (fun x y => 0 <= f x <= f y) lo u /\ Forall2 (fun x y => 0 <= f x <= f y) u hi)
    as [A B].
  { clear - Hf Hlo Hhi. revert u Hlo Hhi.
    induction Hf as [|l h lo hi W _ IH]; intros u Hlo; inversion_clear Hlo as [|? x ? v Hl Hv];
      [easy|]. intros Hhi. inversion_clear Hhi as [|? ? ? ? Hh Hw]. destruct (IH v Hv Hw).
    split; constructor; auto; apply W; lra. }
  apply (weights_ordered f _ _ i) in A, B; try lia. rewrite (sum_rivals f lo i) in Hpos by lia.
  assert (Q : forall w w' s s', 0 <= w <= w' -> 0 <= s' <= s -> 0 < w + s' ->
    w / (w + s) <= w' / (w' + s')).
  { intros. apply Rmult_le_reg_r with ((w + s) * (w' + s')); [nra|]. field_simplify; nra. }
  unfold share. rewrite (sum_rivals f u i Hi). split; apply Q; lra.
Qed.
