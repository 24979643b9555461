(** The bits of high, low and exp(high, low, -1), as the model gives them.
    tests/test_proof_constants.py requires the same bits of the compiled code. *)

From Coq Require Import ZArith List.
From Flocq Require Import Bits.
From Verified Require Import ExpModel.
Import ListNotations.
Open Scope Z_scope.

Definition samples : list (Z * Z * Z) := [
  (0x0000000000000000, 0x0000000000000000, 0x3ff0000000000000);
  (0x8000000000000000, 0x8000000000000000, 0x3ff0000000000000);
  (0x0000000000000001, 0x8000000000000001, 0x3ff0000000000000);
  (0xc086200000000000, 0xbd70000000000000, 0x0017c8ab2288b1e3);
  (0x4086200000000000, 0x3d70000000000000, 0x7fc586f6bf262277);
  (0xc086200000000001, 0x0000000000000000, 0xbff0000000000000);
  (0xfff0000000000000, 0x7ff8000000000000, 0xbff0000000000000);
  (0x7ff8000000000000, 0x0000000000000000, 0xbff0000000000000);
  (0x3fd62e42fefa39ef, 0x0000000000000000, 0x3ff6a09e667f3bcc);
  (0x3fd62e42fefa39f0, 0x0000000000000000, 0x3ff6a09e667f3bcd);
  (0xbfd62e42fefa39ef, 0x3d70000000000000, 0x3fe6a09e667f526d);
  (0xc0861ada845b1efc, 0x0000000000000000, 0x0026a09e667f3d42);
  (0x40683e020ab58f7c, 0x3d66dfb62fd939bc, 0x516bb92cb16d28c3);
  (0xc0745fb65396c3b4, 0xbd6dd9bbe31c861c, 0x228a20081fe7b1e7);
  (0xc0844fda177c20e9, 0x3d5d655983e1e7e8, 0x05535be30d2806a1);
  (0xc08564c662c72bae, 0xbd64c20eed89d1b8, 0x0234305e7f15160f);
  (0x407bb973568b82dc, 0x3d673e52ce85b6de, 0x67ef417002597dff);
  (0x408243b1f746fc94, 0x3d353a67b20b50f0, 0x74a261fc285df9d8);
  (0x3ff4dd2f26bd103c, 0xbd59a30a6ff5b578, 0x400d78d6c82f4836);
  (0x3fee4e7cbc69bca3, 0xbd43cac53084d930, 0x4004a0191abbde27);
  (0xbfe684ffc1daaf28, 0xbd6e3002b0a63158, 0x3fdfa9b860a9d5a5);
  (0xbff43f2a959cc8bb, 0xbd680bbe27ffa84e, 0x3fd20e4293daa8ce);
  (0xbfe3f1dd4920f4fb, 0x3d55d70554810f74, 0x3fe1286f34a5ff02);
  (0x3fa528adc38b0ce3, 0x3d52d71b1d434770, 0x3ff0acd14a8e699f)
].

Definition agrees '(high, low, result) : bool :=
  let otherwise := b64_of_bits 0xbff0000000000000 in
  bits_of_b64 (kernel_exp (b64_of_bits high) (b64_of_bits low) otherwise) =? result.

Theorem samples_agree : forallb agrees samples = true.
Proof. vm_compute. reflexivity. Qed.
